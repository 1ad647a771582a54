#!/usr/bin/env bash
# A script of az commands that knows nothing of armrepro.
set -euo pipefail

# Runs az with the words after the first two. It must end with that status, and print that text.
expect() {
  local wanted=$1 text=$2 printed status=0
  shift 2
  printed=$(az "$@" 2>&1) || status=$?
  if [ "$status" != "$wanted" ] || [[ $printed != *"$text"* ]]; then
    printf 'az %s\nended with %s, and should have printed %s:\n%s\n' "$*" "$status" "$text" "$printed" >&2
    exit 1
  fi
}

account=(--resource-group first --template-file storage.bicep --parameters name=logs4711)
identity=(--resource-group first --template-file identity.json)
group=(--name groups --location eastus --template-file group.json)

expect 0 '"location": "northeurope"' group create --name first --location northeurope
expect 0 '1 to create' deployment group what-if "${identity[@]}" --parameters name=worker
expect 0 'userAssignedIdentities/worker' deployment group validate "${identity[@]}" --parameters name=worker
expect 0 'https://logs4711.blob.core.windows.net/' deployment group create "${account[@]}"
expect 0 'Succeeded' deployment group show --resource-group first --name storage --query properties.provisioningState
expect 0 'logs4711' resource list --resource-group first --query '[].name'
expect 0 'StorageV2' resource show --resource-group first --name logs4711 --resource-type Microsoft.Storage/storageAccounts

expect 1 'InvalidTemplate' deployment group create "${identity[@]}" --parameters name=x
expect 1 'NoCapacity' deployment group create "${identity[@]}" --parameters name=doomed
expect 0 'There is no room.' deployment operation group list --resource-group first --name identity

expect 0 '+ resourceGroups/second' deployment sub what-if "${group[@]}"
expect 0 'resourceGroups/second' deployment sub validate "${group[@]}"
expect 0 'Succeeded' deployment sub create "${group[@]}"
expect 0 'resourceGroups/second' deployment sub show --name groups --query properties.outputResources

stack=(--name app --resource-group second --action-on-unmanage deleteAll --yes)
expect 0 '"denyStatus": "denyDelete"' stack group create "${stack[@]}" --deny-settings-mode denyDelete \
  --template-file identity.json --parameters name=managed
expect 0 '' stack group delete "${stack[@]}"
expect 0 '' group delete --name first --yes
