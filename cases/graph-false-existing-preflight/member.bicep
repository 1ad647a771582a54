extension microsoftGraph

param member object

var place = union({ subscription: subscription().subscriptionId, resourceGroup: '' }, member)

resource memberIdentity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-07-31-preview' existing = if (member.type =~ 'ManagedIdentity') {
  name: member.name
  scope: resourceGroup(place.subscription, place.resourceGroup)
}

resource memberApplication 'Microsoft.Graph/applications@v1.0' existing = if (member.type =~ 'Application') {
  uniqueName: member.name
}

resource memberPrincipal 'Microsoft.Graph/servicePrincipals@v1.0' existing = if (member.type =~ 'Application') {
  appId: memberApplication.appId
}

resource memberGroup 'Microsoft.Graph/groups@v1.0' existing = if (member.type =~ 'Group') {
  uniqueName: member.name
}

output id string = member.type =~ 'ManagedIdentity'
  ? memberIdentity.properties.principalId
  : member.type =~ 'Application' ? memberPrincipal.id : member.type =~ 'Group' ? memberGroup.id : ''
