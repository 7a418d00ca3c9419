metadata description = 'A storage account that takes no shared key and serves no anonymous reader.'

import { Grant, assignment } from '../types.bicep'

param name string
param location string
param tags object
param container string
@description('Gives the account a hierarchical namespace, and a week to undelete.')
param dataLake bool
param private bool
param grants Grant[]

var undelete = dataLake ? { enabled: true, days: 7 } : { enabled: false }

resource account 'Microsoft.Storage/storageAccounts@2025-01-01' = {
  name: name
  location: location
  tags: tags
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: {
    isHnsEnabled: dataLake
    allowSharedKeyAccess: false
    allowBlobPublicAccess: false
    allowCrossTenantReplication: false
    defaultToOAuthAuthentication: true
    supportsHttpsTrafficOnly: true
    minimumTlsVersion: 'TLS1_2'
    publicNetworkAccess: private ? 'Disabled' : 'Enabled'
  }

  resource blobs 'blobServices' = {
    name: 'default'
    properties: { deleteRetentionPolicy: undelete, containerDeleteRetentionPolicy: undelete }

    resource first 'containers' = {
      name: container
      properties: { publicAccess: 'None' }
    }
  }
}

resource access 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for grant in grants: {
    name: guid(account.id, grant.principal.id, grant.role)
    scope: account
    properties: assignment(grant)
  }
]
