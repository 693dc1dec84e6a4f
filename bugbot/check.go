package bugbot

import "context"

// Check gives the verdict that the state supports for the code as it is now.
// It starts no session, runs no test and saves nothing.
//
// Where o is silent on how to verify or test, it goes by the last run, and the
// notes of the gates say so. With o.CI it takes no such waiver from the state.
func Check(ctx context.Context, o Options) (*Result, error) {
	p, err := openProject(ctx, o, command{name: CommandCheck})
	if err != nil {
		return nil, err
	}
	defer p.repo.Close()
	return p.inspect(ctx)
}
