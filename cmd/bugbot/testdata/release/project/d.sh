delta=good
: after delta 1
: after delta 2
: after delta 3
: after delta 4
: after delta 5
: after delta 6
: after delta 7
: after delta 8
