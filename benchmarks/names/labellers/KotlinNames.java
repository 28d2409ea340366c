// What Kotlin's compiler sees in a file, and what it resolves in a project. labeller.py describes the rows.

import com.intellij.openapi.util.Disposer;
import com.intellij.openapi.util.text.StringUtil;
import com.intellij.psi.*;
import com.intellij.psi.util.PsiTreeUtil;
import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.jetbrains.kotlin.cli.common.messages.MessageCollector;
import org.jetbrains.kotlin.cli.jvm.compiler.*;
import org.jetbrains.kotlin.cli.jvm.config.JvmContentRootsKt;
import org.jetbrains.kotlin.config.*;
import org.jetbrains.kotlin.descriptors.*;
import org.jetbrains.kotlin.lexer.*;
import org.jetbrains.kotlin.psi.*;
import org.jetbrains.kotlin.resolve.*;
import org.jetbrains.kotlin.resolve.lazy.declarations.FileBasedDeclarationProviderFactory;

public class KotlinNames {
    static KotlinCoreEnvironment environment;
    static KtPsiFactory parser;

    public static void main(String[] arguments) throws IOException {
        var settings = new CompilerConfiguration();
        settings.put(CommonConfigurationKeys.MODULE_NAME, "all");
        settings.put(CommonConfigurationKeys.MESSAGE_COLLECTOR_KEY, MessageCollector.Companion.getNONE());
        settings.put(JVMConfigurationKeys.JDK_HOME, new File(System.getProperty("java.home")));
        var standardLibrary = new File(System.getenv("KOTLIN_HOME"), "lib/kotlin-stdlib.jar");
        JvmContentRootsKt.addJvmClasspathRoot(settings, standardLibrary);
        environment = KotlinCoreEnvironment.createForProduction(
                Disposer.newDisposable(), settings, EnvironmentConfigFiles.JVM_CONFIG_FILES);
        parser = new KtPsiFactory(environment.getProject(), false);
        var requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; System.out.println()) {
            var request = List.of(line.split("\t"));
            if (request.get(0).equals("read")) read(Files.readString(Path.of(request.get(1))));
            else resolve(Path.of(request.get(1)), request.subList(2, request.size()));
        }
    }

    static void read(String text) {
        var file = parser.createFile(text);
        if (PsiTreeUtil.findChildOfType(file, PsiErrorElement.class) != null) row("error");
        for (var each : file.getDeclarations()) declare(each, file.getPackageFqName().asString(), "function");
        row("mentions", mentions(text));
    }

    static void row(String... cells) {
        System.out.println(String.join("\t", cells));
    }

    static String mentions(String text) {
        var mentions = new StringJoiner(" ");
        var lexer = new KotlinLexer();
        lexer.start(text);
        for (int line = 1; lexer.getTokenType() != null; lexer.advance()) {
            if (lexer.getTokenType() == KtTokens.IDENTIFIER) {
                mentions.add(lexer.getTokenText().replace("`", "") + ":" + line);
            }
            line += StringUtil.countNewLines(lexer.getTokenText());
        }
        return mentions.toString();
    }

    static String access(KtDeclaration declaration) {
        if (declaration.hasModifier(KtTokens.PRIVATE_KEYWORD)) return "private";
        var isLimited = declaration.hasModifier(KtTokens.INTERNAL_KEYWORD)
                || declaration.hasModifier(KtTokens.PROTECTED_KEYWORD);
        return isLimited ? "limited" : "public";
    }

    static void declare(KtDeclaration declaration, String scope, String kind) {
        var name = declaration.getName();
        if (declaration instanceof KtObjectDeclaration object && object.isCompanion()) {
            // Callers write `Type.member`.
            for (var member : object.getDeclarations()) {
                if (access(object).equals("public")) declare(member, scope, kind);
                else if (member.getName() != null) row(kind, scope, member.getName(), access(object));
            }
        } else if (declaration instanceof KtClassOrObject type && !(type instanceof KtEnumEntry)) {
            row("type", scope, name, access(type));
            for (var base : type.getSuperTypeListEntries()) inherit(scope + "." + name, base.getTypeReference());
            for (var parameter : type.getPrimaryConstructorParameters()) {
                if (parameter.hasValOrVar()) declare(parameter, scope + "." + name, "member");
            }
            for (var member : type.getDeclarations()) declare(member, scope + "." + name, "member");
        } else if (declaration instanceof KtTypeAlias alias) {
            row("type", scope, name, access(alias));
            inherit(scope + "." + name, alias.getTypeReference());
        } else if (name != null && !(declaration instanceof KtConstructor)) {
            var overrides = declaration.hasModifier(KtTokens.OVERRIDE_KEYWORD);
            row(overrides ? "borrowed" : kind, scope, name, access(declaration));
        }
    }

    static void inherit(String type, KtTypeReference base) {
        if (base != null) row("inherits", type, base.getText().replaceAll("(?s)[<(\\s].*", ""));
    }

    // All files are one module. Only the bodies of those that have one of the words are analysed.
    static void resolve(Path root, List<String> wanted) throws IOException {
        var words = wanted.stream().map(name -> name.replaceAll(".*\\.", "")).toList();
        var all = new ArrayList<KtFile>();
        var paths = new HashMap<KtFile, String>();
        for (var path : Files.walk(root).filter(Files::isRegularFile).toList()) {
            var text = Files.readString(path);
            var file = parser.createPhysicalFile(path.getFileName().toString(), text);
            all.add(file);
            if (words.stream().anyMatch(text::contains)) paths.put(file, root.relativize(path).toString());
        }
        var project = environment.getProject();
        var bindings = TopDownAnalyzerFacadeForJVM.analyzeFilesWithJavaIntegration(
                project, paths.keySet(), new NoScopeRecordCliBindingTrace(project), environment.getConfiguration(),
                environment::createPackagePartProvider,
                (storage, analysed) -> new FileBasedDeclarationProviderFactory(storage, all)).getBindingContext();
        paths.forEach((file, path) -> {
            for (var mention : PsiTreeUtil.findChildrenOfType(file, KtSimpleNameExpression.class)) {
                if (!words.contains(mention.getReferencedName())) continue;
                rows(bindings.get(BindingContext.REFERENCE_TARGET, mention), path);
                var candidates = bindings.get(BindingContext.AMBIGUOUS_REFERENCE_TARGET, mention);
                if (candidates != null) candidates.forEach(each -> rows(each, path));
            }
            for (var member : PsiTreeUtil.findChildrenOfType(file, KtCallableDeclaration.class)) {
                if (!words.contains(member.getName())) continue;
                rows(bindings.get(BindingContext.DECLARATION_TO_DESCRIPTOR, member), path);
                rows(bindings.get(BindingContext.PRIMARY_CONSTRUCTOR_PARAMETER, member), path);
            }
        });
    }

    // A constructor and a companion stand for their class, and an override also for what it overrides.
    static void rows(DeclarationDescriptor target, String path) {
        if (target == null) return;
        if (target instanceof ConstructorDescriptor) target = target.getContainingDeclaration();
        row(DescriptorUtils.getFqName(target).asString().replace(".Companion", ""), path);
        if (target instanceof CallableDescriptor callable) {
            callable.getOverriddenDescriptors().forEach(each -> rows(each, path));
        }
    }
}
