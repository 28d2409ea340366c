"""Languages that are read by a tree-sitter query alone: removed and renamed public names, and their uses.

A language is a line in `kinds.QUERIED` and a file `<language>.scm` here. `outline.py` runs the query, `index.py` looks
names up in other files, `declarations.py` has the `read` that `compare/` calls, and `uses.py` searches.

What a query may capture:

    @type @function @field @member  a declaration, with its @name. A member is an enum's.
    @reexport                       a statement that passes names on, as Rust's `pub use` does
    @extension                      a block that adds to the type @name, which is declared apart from it
    @namespace                      a block called @name. It may be a @type too.
    @package                        the name of the namespace from here on
    @base @receiver                 a type that the declaration around it inherits from, or is called on
    @private @public                a declaration. It is public unless it is marked private and not public.
    @private_name                   the name of a declaration nearby that is private whatever its marks
    @section                        `private` or another word, which holds for the declarations after it
    @override                       a declaration that a base has too, perhaps outside the project
    @implied                        a @name that also declares the names that the pattern's `spelled` property lists
    @local                          code whose declarations nothing else can reach
    @opaque                         code that may declare any name in it, such as a macro
    @error                          what the grammar accepts although it is wrong
    @import                         a statement that brings names in
    @prose                          a comment, or the text of a string
"""
