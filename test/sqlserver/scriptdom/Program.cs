// Reads a JSON array of T-SQL batches on standard input, and prints a JSON array of the errors in each.
using System.Text.Json;
using Microsoft.SqlServer.TransactSql.ScriptDom;

// SQL Server 2016 is the oldest version that Penstock writes to.
TSqlParser parser = args is ["fabric"] ? new TSqlFabricDWParser(true) : new TSql130Parser(true);

var batches = JsonSerializer.Deserialize<string[]>(Console.OpenStandardInput()) ?? [];
var errors = batches.Select(batch =>
{
    parser.Parse(new StringReader(batch), out var found);
    return found.Select(error => $"line {error.Line}: {error.Message}");
});
Console.WriteLine(JsonSerializer.Serialize(errors));
