// Reads {path, text} lines, and answers each with what the TypeScript compiler says that the file exports.
const ts = require("typescript");
// The optional members of an inline object are listed apart, since a new one does not retype the field that holds it.
const withoutOptional = (_, node) =>
  ts.isTypeLiteralNode(node) ? ts.factory.createTypeLiteralNode(node.members.filter((each) => !each.questionToken)) : node;
const printer = ts.createPrinter({ removeComments: true }, { substituteNode: withoutOptional });

function optional(node, file, found = []) {
  if (node?.questionToken && ts.isTypeLiteralNode(node.parent)) found.push(spelled(node, file));
  node?.forEachChild((child) => void optional(child, file, found));
  return found;
}

function spelled(node, file) {
  if (!node) return "";
  if (ts.isParenthesizedTypeNode(node)) return spelled(node.type, file);
  if (ts.isUnionTypeNode(node)) return node.types.map((each) => spelled(each, file)).sort().join("|");
  return printer.printNode(ts.EmitHint.Unspecified, node, file).replace(/[\s;,]/g, "").replace(/'/g, '"');
}

function surface(path, text) {
  const file = ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
  if (file.parseDiagnostics.length) return null;
  const options = { noLib: true, noResolve: true, allowJs: true, types: [] };
  const host = { ...ts.createCompilerHost(options), getSourceFile: (name) => (name === path ? file : undefined) };
  const checker = ts.createProgram([path], options, host).getTypeChecker();
  const found = {};
  const signature = (node) => {
    const callable = node.parameters ? node : node.initializer?.parameters && node.initializer;
    const given = callable?.parameters.map((each) => spelled(each.type, file) + (each.questionToken || each.initializer ? "?" : ""));
    return callable ? `(${given})${spelled(callable.type, file)}` : "";
  };
  for (const exported of file.symbol ? checker.getExportsOfModule(file.symbol) : []) {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const node = symbol.declarations?.[0];
    const name = (exported.name === "default" && node?.name?.text) || exported.name;
    found[name] = { type: node ? signature(node) + (node.heritageClauses ?? []).map((each) => spelled(each, file)) : "" };
    if (!node || !(symbol.flags & ts.SymbolFlags.Type)) continue;
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    if (ts.isTypeAliasDeclaration(node) && !ts.isTypeLiteralNode(node.type)) found[name].type = spelled(node.type, file);
    const listed = ts.isEnumDeclaration(node) ? symbol.exports.values() : type.isUnion() ? [] : type.getProperties();
    for (const member of listed) {
      const place = member.declarations?.[0];
      if (!place || /^[_#]/.test(member.name) || ts.getCombinedModifierFlags(place) & ts.ModifierFlags.NonPublicAccessibilityModifier) continue;
      found[`${name}.${member.name}`] = {
        type: signature(place) || spelled(place.type, file),
        optional: optional(place.type, file),
        field: !signature(place) && place.pos >= node.pos && place.end <= node.end,
        needed: !place.questionToken && !ts.isClassDeclaration(node) && !ts.isEnumDeclaration(node),
      };
    }
    const constructor = node.members?.find(ts.isConstructorDeclaration);
    if (constructor) found[name].type += signature(constructor);
  }
  return found;
}

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { path, text } = JSON.parse(line);
  console.log(JSON.stringify(surface(path, text)));
});
