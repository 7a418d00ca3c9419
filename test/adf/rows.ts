// Rows in the form that Data Factory's Copy Data tool generates.
export const artist = {
  SourceObjectSettings: { schema: 'music', table: 'Artist' },
  CopySourceSettings: {
    sqlReaderQuery: null,
    partitionOption: 'None',
    partitionColumnName: null,
    partitionNames: null,
  },
  SinkObjectSettings: { fileSystem: 'raw', folderPath: 'chinook/artist', fileName: 'artist.parquet' },
  CopyActivitySettings: { translator: null },
  TopLevelPipelineName: 'MetadataDrivenCopyTask_q7z_TopLevel',
  TriggerName: ['Sandbox', 'Manual'],
  DataLoadingBehaviorSettings: { dataLoadingBehavior: 'FullLoad' },
  TaskId: 0,
  CopyEnabled: 1,
};

export const invoice = {
  SourceObjectSettings: { schema: 'sales', table: 'Invoice' },
  CopySourceSettings: { isolationLevel: 'ReadCommitted', sqlReaderQuery: null, partitionOption: 'None' },
  SinkObjectSettings: { schema: 'stg', table: 'invoice' },
  CopySinkSettings: {
    preCopyScript: "DELETE FROM stg.log WHERE note = 'café; done'",
    tableOption: 'autoCreate',
    writeBehavior: 'upsert',
    upsertSettings: { useTempDB: true, keys: ['invoice_id'] },
  },
  CopyActivitySettings: {
    translator: {
      type: 'TabularTranslator',
      mappings: [
        {
          source: { name: 'InvoiceId', type: 'Int32', physicalType: 'int' },
          sink: { name: 'invoice_id', type: 'Int32' },
        },
        { source: { name: 'Changed At', type: 'DateTime' }, sink: { name: 'changed_at', type: 'DateTime' } },
      ],
      typeConversion: true,
      typeConversionSettings: { allowDataTruncation: false, treatBooleanAsNumber: false },
    },
  },
  TopLevelPipelineName: 'MetadataDrivenCopyTask_r2k_TopLevel',
  TriggerName: ['Sandbox', 'Trigger_r2k'],
  DataLoadingBehaviorSettings: {
    dataLoadingBehavior: 'DeltaLoad',
    watermarkColumnName: 'Changed At',
    watermarkColumnType: 'DateTime',
    watermarkColumnStartValue: '2021-01-01T00:00:00.1234567Z',
  },
  TaskId: 5,
  CopyEnabled: 1,
};

export const COLUMNS = [
  ...['Id', 'SourceObjectSettings', 'SourceConnectionSettingsName', 'CopySourceSettings', 'SinkObjectSettings'],
  ...['SinkConnectionSettingsName', 'CopySinkSettings', 'CopyActivitySettings', 'TopLevelPipelineName', 'TriggerName'],
  ...['DataLoadingBehaviorSettings', 'TaskId', 'CopyEnabled'],
];

/** A row as the table holds it: JSON as text, in the order of the columns. */
export const cellsOf = (row, Id) =>
  COLUMNS.map((column) => ({ ...row, Id })[column] ?? null).map((value) =>
    value !== null && typeof value === 'object' ? JSON.stringify(value) : value,
  );

export const literal = (value) => (typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value));
