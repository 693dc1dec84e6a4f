package bugbot

// Earlier names, which stay for the programs that use them.
//
// Deprecated: use the names with a prefix.
const (
	New      = ChangeNew
	Promoted = ChangePromoted
	Judged   = ChangeJudged
	Reopened = ChangeReopened

	Lite    = RecipeLite
	Deep    = RecipeDeep
	Referee = RecipeReferee
	Collab  = RecipeCollab

	NoVerdict = CritiqueNone
)
