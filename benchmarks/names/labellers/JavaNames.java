// What javac sees in a file, and what it resolves in a project. labeller.py describes the rows.

import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.lang.model.util.Types;
import javax.tools.*;

public class JavaNames {
    static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    static final StandardJavaFileManager FILES = JAVAC.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    // Old code overrides these without saying so.
    static final Set<String> OF_OBJECT = Set.of("toString", "equals", "hashCode", "clone", "finalize");

    public static void main(String[] arguments) throws IOException {
        var requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; System.out.println()) {
            var request = List.of(line.split("\t"));
            if (request.get(0).equals("read")) read(Path.of(request.get(1)));
            else resolve(Path.of(request.get(1)), request.subList(2, request.size()));
        }
    }

    static void row(Object... cells) {
        System.out.println(String.join("\t", Arrays.stream(cells).map(String::valueOf).toList()));
    }

    static JavacTask task(List<Path> paths, DiagnosticCollector<JavaFileObject> errors) {
        var sources = FILES.getJavaFileObjectsFromPaths(paths);
        return (JavacTask) JAVAC.getTask(null, FILES, errors, List.of("-proc:none"), null, sources);
    }

    static void read(Path path) throws IOException {
        var errors = new DiagnosticCollector<JavaFileObject>();
        var task = task(List.of(path), errors);
        var unit = task.parse().iterator().next();
        if (errors.getDiagnostics().stream().anyMatch(each -> each.getKind() == Diagnostic.Kind.ERROR)) row("error");
        for (var type : unit.getTypeDecls()) declare(type, Objects.toString(unit.getPackageName(), ""), false);
        var mentions = new StringJoiner(" ");
        var positions = Trees.instance(task).getSourcePositions();
        new TreeScanner<Void, Void>() {
            @Override
            public Void scan(Tree tree, Void unused) {
                if (nameIn(tree) != null) {
                    var place = tree instanceof MethodTree method ? method.getReturnType() : tree;
                    long offset = Math.max(0, positions.getEndPosition(unit, place));
                    mentions.add(nameIn(tree) + ":" + unit.getLineMap().getLineNumber(offset));
                }
                return super.scan(tree, unused);
            }
        }.scan(unit, null);
        row("mentions", mentions);
    }

    static Name nameIn(Tree tree) {
        if (tree instanceof IdentifierTree identifier) return identifier.getName();
        if (tree instanceof MemberSelectTree selection) return selection.getIdentifier();
        if (tree instanceof MethodTree method && method.getReturnType() != null) return method.getName();
        return tree instanceof MemberReferenceTree reference ? reference.getName() : null;
    }

    static String access(ModifiersTree modifiers, boolean isOpen) {
        if (modifiers.getFlags().contains(Modifier.PRIVATE)) return "private";
        return isOpen || modifiers.getFlags().contains(Modifier.PUBLIC) ? "public" : "limited";
    }

    static void declare(Tree tree, String scope, boolean inInterface) {
        if (tree instanceof ClassTree type) {
            row("type", scope, type.getSimpleName(), access(type.getModifiers(), inInterface));
            var name = scope + "." + type.getSimpleName();
            var bases = new ArrayList<Tree>(type.getImplementsClause());
            if (type.getExtendsClause() != null) bases.add(type.getExtendsClause());
            for (var base : bases) row("inherits", name, base.toString().replaceAll("<.*", ""));
            var isInterface = type.getKind() == Tree.Kind.INTERFACE || type.getKind() == Tree.Kind.ANNOTATION_TYPE;
            for (var member : type.getMembers()) {
                if (type.getKind() == Tree.Kind.RECORD && member instanceof VariableTree component
                        && !component.getModifiers().getFlags().contains(Modifier.STATIC)) {
                    row("member", name, component.getName(), "public");
                } else declare(member, name, isInterface);
            }
        } else if (tree instanceof VariableTree field) {
            row("member", scope, field.getName(), access(field.getModifiers(), inInterface));
        } else if (tree instanceof MethodTree method && method.getReturnType() != null) {
            var overrides = method.getModifiers().toString().contains("@Override")
                    || OF_OBJECT.contains(method.getName().toString());
            row(overrides ? "borrowed" : "member", scope, method.getName(), access(method.getModifiers(), inInterface));
        }
    }

    static void resolve(Path root, List<String> wanted) throws IOException {
        var paths = Files.walk(root).filter(path -> path.toString().matches(".*/[^/-]*\\.java")).toList();
        var task = task(paths, new DiagnosticCollector<>());
        var units = task.parse();
        task.getElements().getTypeElement("java.lang.Object"); // Enters every class. Bodies are resolved on demand.
        var words = new HashSet<>(wanted.stream().map(name -> name.replaceAll(".*\\.", "")).toList());
        for (var unit : units) {
            var file = root.relativize(Path.of(unit.getSourceFile().toUri()));
            new TreePathScanner<Void, Void>() {
                @Override
                public Void scan(Tree tree, Void unused) {
                    var name = nameIn(tree);
                    if (name != null && words.contains(name.toString())) {
                        var element = Trees.instance(task).getElement(new TreePath(getCurrentPath(), tree));
                        if (element != null) rows(element, element.getEnclosingElement(), file, task.getTypes());
                    }
                    return super.scan(tree, unused);
                }
            }.scan(new TreePath(unit), null);
        }
    }

    // A method also stands for those of its name in the types above it.
    static void rows(Element element, Element owner, Path file, Types types) {
        row(owner + "." + element.getSimpleName(), file);
        if (element instanceof ExecutableElement && owner instanceof TypeElement) {
            for (var base : types.directSupertypes(owner.asType())) rows(element, types.asElement(base), file, types);
        }
    }
}
