package match

// Likeness returns how alike the words of two reports are, from 0 to 1.
func Likeness(a, b Report) float64 { return newProfile(a).likeness(newProfile(b)) }
