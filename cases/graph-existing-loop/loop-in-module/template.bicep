extension microsoftGraph

param group object

module lookup 'lookup.bicep' = {
  name: 'lookup'
  params: { members: group.members }
}

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: group.name
  displayName: group.displayName
  mailNickname: group.mailNickname
  mailEnabled: false
  securityEnabled: group.securityEnabled
  members: lookup.outputs.ids
}
