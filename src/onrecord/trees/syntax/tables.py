"""What each language calls its parts, in tree-sitter's words. A new language is one more row."""

from typing import NamedTuple


class Grammar(NamedTuple):
    suffixes: str
    comment: str  # how a line comment starts, for when the file cannot be parsed
    comments: str
    strings: str
    function: str
    type: str = ""
    variable: str = ""
    member: str = ""  # of an enum
    closures: str = ""  # functions without a name: what they define is local
    holes: str = ""  # code inside a string
    parameters: str = ""


_SCRIPT = Grammar(
    "js jsx mjs cjs",
    "//",
    "comment",
    "string template_string regex jsx_text",
    "function_declaration generator_function_declaration method_definition",
    "class_declaration",
    "variable_declarator field_definition assignment_expression",
    closures="arrow_function function_expression generator_function",
    holes="template_substitution",
    parameters="formal_parameters",
)
_TYPED = _SCRIPT._replace(
    suffixes="ts mts cts",
    strings="string template_string regex",
    function=_SCRIPT.function + " function_signature method_signature abstract_method_signature",
    type="class_declaration abstract_class_declaration interface_declaration type_alias_declaration enum_declaration",
    variable="variable_declarator public_field_definition property_signature",
    member="enum_body",
)
_C = Grammar(
    "c",
    "//",
    "comment",
    "string_literal",
    "function_definition preproc_function_def",
    "struct_specifier union_specifier enum_specifier type_definition",
    "declaration field_declaration preproc_def",
    "enumerator",
)

GRAMMARS = {
    "python": Grammar(
        "py pyi pyw",
        "#",
        "comment",
        "string",
        "function_definition",
        "class_definition type_alias_statement",
        "assignment",
        holes="interpolation",
        parameters="parameters lambda_parameters",
    ),
    "javascript": _SCRIPT,
    "typescript": _TYPED,
    "tsx": _TYPED._replace(suffixes="tsx", strings=_SCRIPT.strings),
    "go": Grammar(
        "go",
        "//",
        "comment",
        "interpreted_string_literal raw_string_literal",
        "function_declaration method_declaration method_elem",
        "type_spec type_alias",
        "const_spec var_spec field_declaration",
        closures="func_literal",
    ),
    "rust": Grammar(
        "rs",
        "//",
        "line_comment block_comment",
        "string_literal raw_string_literal",
        "function_item function_signature_item macro_definition",
        "struct_item enum_item union_item trait_item type_item impl_item",
        "const_item static_item field_declaration",
        "enum_variant",
    ),
    "java": Grammar(
        "java",
        "//",
        "line_comment block_comment",
        "string_literal",
        "method_declaration constructor_declaration",
        "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration",
        "variable_declarator",
        "enum_constant",
        "lambda_expression",
    ),
    "ruby": Grammar(
        "rb rake gemspec",
        "#",
        "comment",
        "string heredoc_body",
        "method singleton_method",
        "class module",
        "assignment",
        closures="do_block block",
        holes="interpolation",
    ),
    "c": _C,
    "cpp": _C._replace(
        suffixes="cc cpp cxx h hh hpp hxx",
        strings="string_literal raw_string_literal",
        type=_C.type + " class_specifier alias_declaration",
    ),
    "csharp": Grammar(
        "cs",
        "//",
        "comment",
        "string_literal verbatim_string_literal raw_string_literal interpolated_string_expression",
        "method_declaration constructor_declaration",
        "class_declaration interface_declaration enum_declaration struct_declaration record_declaration",
        "variable_declarator property_declaration",
        "enum_member_declaration",
        holes="interpolation",
    ),
    "php": Grammar(
        "php",
        "//",
        "comment",
        "string encapsed_string heredoc nowdoc",
        "function_definition method_declaration",
        "class_declaration interface_declaration trait_declaration enum_declaration",
        "const_element",
        "enum_case",
    ),
    "bash": Grammar(
        "sh bash zsh",
        "#",
        "comment",
        "string raw_string heredoc_body",
        "function_definition",
        variable="variable_assignment",
        holes="simple_expansion expansion command_substitution",
    ),
    "kotlin": Grammar(
        "kt kts",
        "//",
        "line_comment multiline_comment",
        "string_literal",
        "function_declaration",
        "class_declaration object_declaration",
        "variable_declaration",
        "enum_entry",
        "lambda_literal",
    ),
    "swift": Grammar(
        "swift",
        "//",
        "comment multiline_comment",
        "line_string_literal multi_line_string_literal",
        "function_declaration protocol_function_declaration",
        "class_declaration protocol_declaration",
        "property_declaration",
        "enum_entry",
        "lambda_literal",
    ),
    "scala": Grammar(
        "scala",
        "//",
        "comment block_comment",
        "string",
        "function_definition function_declaration",
        "class_definition object_definition trait_definition",
        "val_definition var_definition",
    ),
    "lua": Grammar("lua", "--", "comment", "string", "function_declaration"),
}
LANGUAGES = {
    suffix: language
    for language, grammar in GRAMMARS.items()
    for suffix in grammar.suffixes.split()
}

# Languages whose files can use each other's names.
FAMILIES = {
    "typescript": "javascript",
    "tsx": "javascript",
    "cpp": "c",
    "kotlin": "java",
    "scala": "java",
}

# Files that are not parsed, by suffix or whole name: how a comment starts.
PLAIN_COMMENTS = {
    name: mark
    for mark, names in (
        (
            "#",
            "toml yaml yml ini cfg conf env properties mk makefile dockerfile justfile tf r pl ex exs ps1 pyx nix",
        ),
        ("//", "css scss less jsonc json5 proto dart zig groovy gradle vue svelte m mm sol"),
        ("--", "sql hs elm"),
    )
    for name in names.split()
}
