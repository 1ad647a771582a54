// A value such as 'main:2' says where it must be found. The JSON files beside this were compiled from it.
param plain string = 'main:2'
@description('''
param decoy string = 'not Bicep'
''')
param nested object = {
  first: 'main:7'
  'quoted key': [
    'main:9'
    { inner: 'main:10' }
  ]
}
param wanted bool = true

var looped = [
  for i in range(0, length('main:16')): {
    a: 'main:17'
  }
]
var chosen = wanted
  ? 'yes'
  : 'no'
var after = 'main:23'
var runtime = {
  id: second.properties.id
  label: 'main:26'
}

module early 'parts/leaf.bicep' = {
  name: 'main:30'
  params: {
    text: 'main:32'
    list: [
      for item in looped: {
        b: 'main:35'
      }
    ]
    bag: {
      c: 'main:39'
    }
  }
}

resource there 'Example.Things/boxes@2024-01-01' existing = {
  name: 'there'

  resource lid 'lids' = {
    name: 'main:48'
  }
}

/* resource decoy 'Example.Things/boxes@2024-01-01' = {
*/
resource first 'Example.Things/boxes@2024-01-01' = if (plain != 'main:54') {
  name: '${plain}main:55'
  properties: {
    copied: runtime
    items: [
      for item in range(0, length('main:59')): {
        d: '${item}main:60'
      }
    ]
    list: [
      wanted
        ? chosen
        : after
      'main:67', 'main:67'
    ]
  }

  resource upper 'lids' = {
    name: '${plain}main:72'

    resource hinge 'hinges' = {
      name: '${plain}main:75'
    }
  }

  @batchSize(1)
  resource lower 'lids' = [
    for i in range(0, length('main:81')): {
      name: '${i}main:82'
    }
  ]
}

resource second 'Example.Things/boxes@2024-01-01' = {
  name: '${plain}main:88'
  tags: {
    ...nested
    e: 'spread'
  }
  properties: any({ f: 'main:93' })
}

module late 'parts/leaf.bicep' = [
  for i in range(0, 2): if (plain != 'main:97') {
    name: '${i}main:98'
    scope: resourceGroup('main:99')
    params: { text: wanted ? 'main:100' : plain, list: [], bag: {} }
  }
]

output one string = '${first.properties.id}main:104'
output many array = [
  for i in range(0, length('main:106')): {
    g: 'main:107'
  }
]
output bag object = {
  h: 'main:111'
}
