package find

import (
	"cmp"
	"context"

	"github.com/bugbot/bugbot/angles"
	"github.com/bugbot/bugbot/internal/agent/session"
	"github.com/bugbot/bugbot/state"
)

// JudgingPerBatch is what is set aside for a batch's findings: a match, a skeptic and a referee.
const JudgingPerBatch = 3

// Config is what [Run] works with. Its functions are never nil.
type Config struct {
	*Finder
	Planner *Planner
	Capped  bool // the user has set a cap on sessions

	Judge      func(ctx context.Context, chosen func(*state.Finding) bool) error // is given each batch's findings as it ends
	Queued     func(angles []string)                                             // is told of the sessions that now wait their turn
	BatchBegan func(PlannedBatch)
	BatchEnded func()
}

// Run takes each batch through its angles, and has it judged as it finishes.
func Run(ctx context.Context, c Config, batches []PlannedBatch) error {
	if err := cmp.Or(c.keepVersions(batches), c.ReadLints()); err != nil {
		return err
	}
	if c.Capped { // or new batches would use up the cap of every run, and what was found would wait for the last of them
		if err := c.Judge(ctx, c.View.Counts); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var failure, stop error
	done, active := make(chan error), 0
	wait := func() {
		if err := <-done; err != nil && failure == nil {
			failure = err
			cancel()
		}
		active--
		c.BatchEnded()
	}
	for i, next := range batches {
		// A batch is begun only if the cap lets it finish, with some room to judge those under way.
		for active > c.Pool.Jobs || active > 0 && c.Pool.Room() < next.Sessions+JudgingPerBatch*active {
			wait()
		}
		if failure != nil || ctx.Err() != nil || c.Pool.Stopped() != nil {
			break
		}
		if spent, _ := c.Pool.Load(); i > 0 && active == 0 && c.Pool.Room() < next.Sessions {
			stop = session.CapReached(spent + c.Pool.Room())
			break
		}
		finish := c.begin(ctx, next, i, len(batches) == 1)
		active++
		go func() { done <- finish() }()
	}
	for active > 0 {
		wait()
	}
	if failure != nil {
		return failure
	}
	return cmp.Or(c.Judge(ctx, c.View.Counts), ctx.Err(), stop)
}

// keepVersions keeps the text that later edits will be compared with.
func (c Config) keepVersions(batches []PlannedBatch) error {
	var versions []string
	for _, b := range batches {
		for _, n := range b.Pending {
			versions = append(versions, n.Version)
		}
	}
	return c.View.Repo.Keep(versions...)
}

// begin queues the find sessions of a batch, and returns the function that sees it to its end.
func (c Config) begin(ctx context.Context, b PlannedBatch, rank int, alone bool) (finish func() error) {
	fit := c.Planner.fit(b.Batch)
	wait := c.queue(ctx, b, fit, b.due(c.Planner, fit), rank)
	c.BatchBegan(b)
	return func() error {
		for {
			errs := wait()
			if err := session.FirstFatal(errs); err != nil {
				return err
			}
			if cmp.Or(errs...) != nil {
				break
			}
			var more []angles.Angle
			if err := c.Store.View(func(s *state.State) { more = c.Planner.extraAngles(s, b, fit) }); err != nil {
				return err
			}
			if len(more) == 0 {
				break
			}
			wait = c.queue(ctx, b, fit, more, rank)
		}
		if alone {
			return nil
		}
		// Older findings wait for the end, where they fill whole groups.
		return c.Judge(ctx, func(f *state.Finding) bool { return f.Run == c.Pool.Run && c.View.Counts(f) && b.covers(f) })
	}
}

func (c Config) queue(ctx context.Context, b PlannedBatch, fit angles.Fit, due []angles.Angle, rank int) (wait func() []error) {
	var tasks []Task
	err := c.Store.View(func(s *state.State) { tasks = c.Planner.unseen(s, b.Batch, due) })
	if err == nil && len(tasks) == 0 { // the state says that an angle is due, and none is left: put that right
		err = c.Store.Update(func(s *state.State) { c.Planner.markExtraDue(s, b, fit) })
	}
	if err != nil {
		return func() []error { return []error{err} }
	}
	jobs, names := make([]session.Job, len(tasks)), make([]string, len(tasks))
	for i, t := range tasks {
		t.Rank = rank
		t.Credit = func(s *state.State, noTools bool) {
			for _, piece := range t.Part {
				c.View.Coverage.Credit(s, piece.Pending, t.Angle.Name, piece.Range, piece.Total)
				if noTools {
					c.View.Coverage.MarkNoTools(s, piece.Pending)
				}
			}
			c.Planner.markExtraDue(s, b, fit)
		}
		jobs[i], names[i] = c.Job(t), t.Angle.Name
	}
	if len(names) > 0 {
		c.Queued(names)
	}
	return c.Pool.Start(ctx, jobs...)
}
