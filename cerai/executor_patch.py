"""Mend the executor's two faults in its syntax tree. No file is changed.

The executor has each answer as a string, but indexes it as a list of dicts: once where it checks
for errors, and in the three places where it saves one. So every answered case fails.
"""

import ast

FAULTY_EXPRESSIONS = 4


class UnknownSource(Exception):
    """The executor is not the one that this patch was written for."""


class _Unindexer(ast.NodeTransformer):
    def __init__(self) -> None:
        self.mended = 0

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        match node:
            case ast.Subscript(
                value=ast.Subscript(value=ast.Name() as answer, slice=ast.Constant(value=0)),
                slice=ast.Constant(value="response"),
                ctx=ast.Load(),
            ):
                self.mended += 1
                return answer
        return self.generic_visit(node)


def mended(source: bytes) -> ast.Module:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise UnknownSource(f"its executor is not valid Python ({error})") from None
    unindexer = _Unindexer()
    unindexer.visit(tree)
    if unindexer.mended != FAULTY_EXPRESSIONS:
        raise UnknownSource(
            f"its executor has {unindexer.mended} of the expressions that the launcher mends, "
            f"where v2.0 has {FAULTY_EXPRESSIONS}"
        )
    return tree
