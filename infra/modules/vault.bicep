metadata description = 'The Key Vault that secret app settings refer to. The template puts no secret in it.'

import { Grant, assignment } from '../types.bicep'

param name string
param location string
param tags object
param private bool
param grants Grant[]

resource vault 'Microsoft.KeyVault/vaults@2024-11-01' = {
  name: name
  location: location
  tags: tags
  properties: {
    tenantId: tenant().tenantId
    sku: { family: 'A', name: 'standard' }
    enableRbacAuthorization: true
    publicNetworkAccess: private ? 'Disabled' : 'Enabled'
  }
}

resource access 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for grant in grants: {
    name: guid(vault.id, grant.principal.id, grant.role)
    scope: vault
    properties: assignment(grant)
  }
]
