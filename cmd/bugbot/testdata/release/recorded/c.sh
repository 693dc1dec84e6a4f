gamma=bad
: after gamma 1
: after gamma 2
: after gamma 3
: after gamma 4
: after gamma 5
: after gamma 6
: after gamma 7
: after gamma 8
