param purpose string

module worker 'worker.bicep' = {
  name: 'deploy-${purpose}'
}
