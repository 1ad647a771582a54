var hidden = 'shared:1'

@export()
var shared = '${hidden}shared:4'

@export()
var long = {
  k: 'shared:8'
}

@export()
func greet() string => 'shared:12'
