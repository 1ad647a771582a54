resource settings 'Microsoft.Web/sites/config@2023-01-01' existing = {
  name: 'site/appsettings'
}

#disable-next-line outputs-should-not-contain-secrets
output settings object = settings.list().properties
