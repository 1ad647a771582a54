param lineCount int = 8193

var text = join(map(range(0, lineCount), i => '.'), '')
var filled = replace(text, '.', '0123456789abcdef')

output size int = length(filled)
