extension microsoftGraph

var reader = 'acdd72a7-3385-48ef-bd42-f606fba81ae7'

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: 'team'
  displayName: 'Team'
  mailNickname: 'team'
  mailEnabled: false
  securityEnabled: true
}

resource assignment 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(resourceGroup().id, 'team', reader)
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', reader)
    principalId: team.id
    principalType: 'Group'
  }
}
