beta=bad
: after beta 1
: after beta 2
: after beta 3
: after beta 4
: after beta 5
: after beta 6
: after beta 7
: after beta 8
