param placeName string

resource place 'Microsoft.ExtendedLocation/customLocations@2021-08-15' existing = {
  name: placeName
  scope: resourceGroup('shared')
}

resource network 'Microsoft.AzureStackHCI/logicalNetworks@2024-01-01' = {
  name: 'net'
  location: resourceGroup().location
  extendedLocation: { type: 'CustomLocation', name: place.id }
  properties: { vmSwitchName: 'switch' }
}
