epsilon=bad
: after epsilon 1
: after epsilon 2
: after epsilon 3
: after epsilon 4
: after epsilon 5
: after epsilon 6
: after epsilon 7
: after epsilon 8
