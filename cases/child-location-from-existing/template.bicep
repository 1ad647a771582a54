resource site 'Microsoft.Web/sites@2021-01-01' existing = {
  name: 'shop'
}

resource policy 'Microsoft.Web/sites/basicPublishingCredentialsPolicies@2021-01-01' = {
  parent: site
  name: 'scm'
  #disable-next-line BCP187
  location: site.location
  properties: { allow: false }
}
