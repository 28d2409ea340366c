// What the Kotlin compiler's parser sees in a file. labeller.py describes the rows.

import com.intellij.openapi.util.Disposer;
import com.intellij.openapi.util.text.StringUtil;
import com.intellij.psi.*;
import com.intellij.psi.util.PsiTreeUtil;
import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.jetbrains.kotlin.cli.jvm.compiler.*;
import org.jetbrains.kotlin.config.CompilerConfiguration;
import org.jetbrains.kotlin.lexer.*;
import org.jetbrains.kotlin.psi.*;

public class KotlinNames {
    public static void main(String[] arguments) throws IOException {
        var environment = KotlinCoreEnvironment.createForProduction(
                Disposer.newDisposable(), new CompilerConfiguration(), EnvironmentConfigFiles.JVM_CONFIG_FILES);
        var parser = new KtPsiFactory(environment.getProject(), false);
        var requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; System.out.println()) {
            var text = Files.readString(Path.of(line.split("\t")[1]));
            var file = parser.createFile(text);
            if (PsiTreeUtil.findChildOfType(file, PsiErrorElement.class) != null) row("error");
            for (var each : file.getDeclarations()) declare(each, file.getPackageFqName().asString(), "function");
            row("mentions", mentions(text));
        }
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
}
