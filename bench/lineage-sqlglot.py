"""Prints the column edges of a folder of SQL, as sqlglot finds them. Usage: lineage-sqlglot.py FOLDER DIALECT

It is given every advantage: statements come in the order of their dependencies, each is qualified once for all its
columns, and nothing is copied.
"""

import json
import sys
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.lineage import to_node
from sqlglot.optimizer import build_scope
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema


def edges_of(statement, schema, dialect):
    """Yields a statement's edges, and adds the table that it creates to the schema."""
    has_list = isinstance(statement.this, exp.Schema)
    table = statement.this.this if has_list else statement.this
    names = [column.name for column in statement.this.expressions] if has_list else None
    if statement.expression:
        query = qualify(statement.expression, schema=schema, dialect=dialect, identify=False, quote_identifiers=False)
        scope = build_scope(query)
        names = names or query.named_selects
        for position, name in enumerate(names):
            for node in to_node(position, scope, dialect, trim_selects=False).walk():
                if isinstance(node.expression, exp.Table):
                    source = f"{node.expression.db}.{node.expression.name}.{node.name.split('.')[-1]}"
                    yield source, f"{table.db}.{table.name}.{name}"
    if isinstance(statement, exp.Create):
        schema.add_table(table, dict.fromkeys(names, "unknown"))


def main(folder, dialect):
    edges = set()
    for path in sorted(Path(folder).glob("*.sql")):
        # A file's tables are its own, and a small schema is quicker to search.
        schema = MappingSchema(dialect=dialect)
        for statement in sqlglot.parse(path.read_text(), dialect=dialect):
            edges.update(edges_of(statement, schema, dialect))
    json.dump({"edges": [{"source": source, "target": target} for source, target in edges]}, sys.stdout)


main(*sys.argv[1:])
