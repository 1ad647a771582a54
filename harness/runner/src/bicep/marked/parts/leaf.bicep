// A module with one more inside it.

param text string
param list array
param bag object

resource box 'Example.Things/boxes@2024-01-01' = {
  name: '${text}leaf:8'
  properties: {
    list: list
    bag: bag
    i: '${length(list)}leaf:12'
  }
}

module plain 'plain.json' = {
  name: 'leaf:17'
}
