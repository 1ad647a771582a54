@export()
var more = 'more:2'

@export()
func wave() string => 'more:5'
