extension microsoftGraph

param group object

var defaults = { subscription: subscription().subscriptionId, resourceGroup: '' }

resource memberIdentities 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-07-31-preview' existing = [
  for member in group.members: if (member.type =~ 'ManagedIdentity') {
    name: member.name
    scope: resourceGroup(union(defaults, member).subscription, union(defaults, member).resourceGroup)
  }
]

resource memberApplications 'Microsoft.Graph/applications@v1.0' existing = [
  for member in group.members: if (member.type =~ 'Application') {
    uniqueName: member.name
  }
]

resource memberPrincipals 'Microsoft.Graph/servicePrincipals@v1.0' existing = [
  for (member, i) in group.members: if (member.type =~ 'Application') {
    appId: memberApplications[i].appId
  }
]

resource memberGroups 'Microsoft.Graph/groups@v1.0' existing = [
  for member in group.members: if (member.type =~ 'Group') {
    uniqueName: member.name
  }
]

resource team 'Microsoft.Graph/groups@v1.0' = {
  uniqueName: group.name
  displayName: group.displayName
  mailNickname: group.mailNickname
  mailEnabled: false
  securityEnabled: group.securityEnabled
  members: [
    for (member, i) in group.members: member.type =~ 'ManagedIdentity'
      ? memberIdentities[i].properties.principalId
      : member.type =~ 'Application' ? memberPrincipals[i].id : member.type =~ 'Group' ? memberGroups[i].id : ''
  ]
  dependsOn: [memberApplications]
}
