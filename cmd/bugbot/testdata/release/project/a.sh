alpha=good
: after alpha 1
: after alpha 2
: after alpha 3
: after alpha 4
: after alpha 5
: after alpha 6
: after alpha 7
: after alpha 8
omega=good
: after omega 1
: after omega 2
: after omega 3
: after omega 4
: after omega 5
: after omega 6
: after omega 7
: after omega 8
