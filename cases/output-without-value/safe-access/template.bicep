param note string?

module source '../source.bicep' = {
  name: 'source'
  params: { note: note }
}

output note string = source.outputs.?note ?? 'none'
