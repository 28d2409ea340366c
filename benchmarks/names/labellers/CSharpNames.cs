// What Roslyn sees in a file, and what it resolves in a project. labeller.py describes the rows.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

var runtime = Directory.GetFiles(Path.GetDirectoryName(typeof(object).Assembly.Location), "System*.dll")
    .Select(path => MetadataReference.CreateFromFile(path)).ToList();
// What the SDK imports by itself.
var implicitUsings = CSharpSyntaxTree.ParseText(string.Concat(
    new[] { "", ".IO", ".Linq", ".Collections.Generic", ".Threading", ".Threading.Tasks" }
        .Select(name => $"global using System{name};")));

for (string line; (line = Console.ReadLine()) != null; Console.WriteLine())
{
    var request = line.Split('\t');
    if (request[0] == "read") Read(request[1]);
    else Resolve(request[1], request[2..]);
}

void Row(params object[] cells) => Console.WriteLine(string.Join('\t', cells));

// With none of the symbols that its `#if`s ask about, or with all, so that both branches are seen.
SyntaxTree Parse(string path, bool withSymbols)
{
    var text = File.ReadAllText(path);
    var plain = CSharpSyntaxTree.ParseText(text, path: path);
    var symbols = plain.GetRoot().DescendantNodes(descendIntoTrivia: true).OfType<ConditionalDirectiveTriviaSyntax>()
        .SelectMany(each => Identifiers(each.Condition)).Select(token => token.ValueText);
    var options = new CSharpParseOptions(preprocessorSymbols: symbols);
    return withSymbols ? CSharpSyntaxTree.ParseText(text, options, path) : plain;
}

IEnumerable<SyntaxToken> Identifiers(SyntaxNode node) =>
    node.DescendantTokens().Where(token => token.IsKind(SyntaxKind.IdentifierToken));

// `[Pure]` means `PureAttribute`.
string Spelled(SyntaxToken name) =>
    name.Parent.Parent is AttributeSyntax or QualifiedNameSyntax { Parent: AttributeSyntax }
    && !name.ValueText.EndsWith("Attribute") ? $"{name.ValueText}Attribute" : name.ValueText;

void Read(string path)
{
    SyntaxTree[] trees = [Parse(path, false), Parse(path, true)];
    if (trees[0].GetDiagnostics().Any(each => each.Severity == DiagnosticSeverity.Error)) Row("error");
    foreach (var member in trees.SelectMany(tree => tree.GetCompilationUnitRoot().Members))
        Declare(member, "", "limited");
    var mentions = trees.SelectMany(tree => Identifiers(tree.GetRoot()))
        .Select(token => $"{Spelled(token)}:{token.GetLocation().GetLineSpan().StartLinePosition.Line + 1}");
    Row("mentions", string.Join(' ', mentions.Distinct()));
}

void Declare(MemberDeclarationSyntax member, string scope, string byDefault)
{
    bool Is(SyntaxKind modifier) => member.Modifiers.Any(modifier);
    var access = Is(SyntaxKind.PublicKeyword) ? "public"
        : Is(SyntaxKind.InternalKeyword) || Is(SyntaxKind.ProtectedKeyword) ? "limited"
        : Is(SyntaxKind.PrivateKeyword) ? "private" : byDefault;
    var kind = Is(SyntaxKind.OverrideKeyword) ? "borrowed" : "member";
    switch (member)
    {
        case BaseNamespaceDeclarationSyntax space:
            foreach (var each in space.Members) Declare(each, $"{scope}.{space.Name}", "limited");
            break;
        case ExtensionBlockDeclarationSyntax extension:
            foreach (var each in extension.Members) Declare(each, scope, "private");
            break;
        case BaseTypeDeclarationSyntax type:
            var name = $"{scope}.{type.Identifier.ValueText}";
            Row("type", scope, type.Identifier.ValueText, access);
            foreach (var each in type.BaseList?.Types ?? []) Row("inherits", name, each.Type.ToString().Split('<')[0]);
            foreach (var each in (type as RecordDeclarationSyntax)?.ParameterList?.Parameters ?? [])
                Row("member", name, each.Identifier.ValueText, "public");
            var isOpen = type is InterfaceDeclarationSyntax or EnumDeclarationSyntax;
            foreach (var each in type.ChildNodes().OfType<MemberDeclarationSyntax>())
                Declare(each, name, isOpen ? "public" : "private");
            break;
        case BaseFieldDeclarationSyntax field:
            foreach (var each in field.Declaration.Variables) Row(kind, scope, each.Identifier.ValueText, access);
            break;
        case DelegateDeclarationSyntax or MethodDeclarationSyntax or PropertyDeclarationSyntax
            or EventDeclarationSyntax or EnumMemberDeclarationSyntax:
            var identifier = member.ChildTokens().First(token => token.IsKind(SyntaxKind.IdentifierToken));
            Row(member is DelegateDeclarationSyntax ? "type" : kind, scope, identifier.ValueText, access);
            break;
    }
}

// All files are one assembly, as no project can be restored.
void Resolve(string root, string[] wanted)
{
    var words = wanted.Select(name => name.Split('.')[^1]).ToHashSet();
    foreach (var withSymbols in new[] { false, true })
    {
        var trees = Directory.GetFiles(root, "*.cs", SearchOption.AllDirectories)
            .Select(path => Parse(path, withSymbols)).ToList();
        var compilation = CSharpCompilation.Create("all", trees.Append(implicitUsings), runtime);
        foreach (var tree in trees)
        {
            var model = compilation.GetSemanticModel(tree);
            foreach (var token in Identifiers(tree.GetRoot()))
            {
                if (!words.Contains(Spelled(token))) continue;
                var found = model.GetSymbolInfo(token.Parent);
                ISymbol[] symbols = [found.Symbol, model.GetDeclaredSymbol(token.Parent), .. found.CandidateSymbols];
                foreach (var name in symbols.Where(symbol => symbol != null).SelectMany(NamesOf))
                    Row(name, Path.GetRelativePath(root, tree.FilePath));
            }
        }
    }
}

// A method or a property also stands for those of its name in the types above it.
IEnumerable<string> NamesOf(ISymbol symbol)
{
    if (symbol is IMethodSymbol { MethodKind: MethodKind.Constructor }) symbol = symbol.ContainingType;
    var owners = new List<ISymbol> { symbol.ContainingSymbol };
    if (symbol is IMethodSymbol or IPropertySymbol && symbol.ContainingType is { } type)
    {
        owners.AddRange(type.AllInterfaces);
        for (var above = type.BaseType; above != null; above = above.BaseType) owners.Add(above);
    }
    return owners.Select(owner => $"{Qualified(owner)}.{symbol.Name}".TrimStart('.'));
}

string Qualified(ISymbol symbol) => symbol is null or INamespaceSymbol { IsGlobalNamespace: true }
    ? "" : $"{Qualified(symbol.ContainingSymbol)}.{symbol.Name}";
