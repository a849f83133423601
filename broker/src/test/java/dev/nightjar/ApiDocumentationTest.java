package dev.nightjar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;
import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

/** Javadoc's own check for missing comments also demands a tag for every parameter, so this one takes its place. */
class ApiDocumentationTest {
    private static final Pattern API_FILE = Pattern.compile(
            "\\.\\./\\w+/src/main/java/dev/nightjar(/(api|access|admin|bridge|mqtt|junit|storage|cluster|connectors))?/\\w+\\.java");

    @Test
    void everyPublicTypeAndMethodOfTheApiHasJavadoc() throws IOException {
        List<Path> files;
        try (Stream<Path> modules = Files.list(Path.of(".."))) {
            files = modules.map(module -> module.resolve("src/main/java"))
                    .filter(Files::isDirectory)
                    .flatMap(ApiDocumentationTest::walk)
                    .filter(file ->
                            API_FILE.matcher(file.toString().replace('\\', '/')).matches())
                    .toList();
        }
        assertThat(files).hasSizeGreaterThan(50);
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        var task = (JavacTask) compiler.getTask(
                null,
                null,
                null,
                null,
                null,
                compiler.getStandardFileManager(null, null, UTF_8).getJavaFileObjectsFromPaths(files));
        var missing = new ArrayList<String>();
        for (CompilationUnitTree unit : task.parse()) {
            for (Tree type : unit.getTypeDecls()) {
                check(Trees.instance(task), new TreePath(new TreePath(unit), type), false, "", missing);
            }
        }
        assertThat(missing).isEmpty();
    }

    private static Stream<Path> walk(Path top) {
        try (Stream<Path> all = Files.walk(top)) {
            return all.toList().stream();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void check(Trees trees, TreePath path, boolean inInterface, String owner, List<String> missing) {
        if (path.getLeaf() instanceof ClassTree type && isPublic(type.getModifiers(), inInterface)) {
            if (trees.getDocComment(path) == null) {
                missing.add(owner + type.getSimpleName());
            }
            type.getMembers()
                    .forEach(member -> check(
                            trees,
                            new TreePath(path, member),
                            type.getKind() == Tree.Kind.INTERFACE,
                            owner + type.getSimpleName() + ".",
                            missing));
        } else if (path.getLeaf() instanceof MethodTree method
                && isPublic(method.getModifiers(), inInterface)
                && !method.getModifiers().toString().contains("@Override")
                && trees.getDocComment(path) == null) {
            missing.add(owner + method.getName());
        }
    }

    private static boolean isPublic(ModifiersTree modifiers, boolean inInterface) {
        return inInterface
                ? !modifiers.getFlags().contains(Modifier.PRIVATE)
                : modifiers.getFlags().contains(Modifier.PUBLIC);
    }
}
