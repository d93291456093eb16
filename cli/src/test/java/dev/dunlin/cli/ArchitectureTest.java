package dev.dunlin.cli;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noMethods;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CODE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/dev/dunlin/testbed/"))
            .importPackages("dev.dunlin");
    private static final String ENGINE = "dev.dunlin.engine..";

    /** From the bottom up. A module uses only modules in rows below its own. */
    private static final List<Set<String>> ROWS = List.of(
            Set.of("engine"),
            Set.of("classad"),
            Set.of("runtime"),
            Set.of("console"),
            Set.of("kubernetes", "pool", "simulator"),
            Set.of("htcondor", "slurm"),
            Set.of("cli"));

    @Test
    void aModuleUsesOnlyModulesInRowsBelowItsOwn() {
        List<String> below = new ArrayList<>();
        for (Set<String> row : ROWS) {
            for (String module : row) {
                classes()
                        .that()
                        .resideInAPackage("dev.dunlin." + module + "..")
                        .should()
                        .onlyDependOnClassesThat(describe(
                                "are in it, below it or not Dunlin's",
                                used -> !used.getName().startsWith("dev.dunlin.")
                                        || moduleOf(used).equals(module)
                                        || below.contains(moduleOf(used))))
                        .check(CODE);
            }
            below.addAll(row);
        }
        assertThat(CODE).map(ArchitectureTest::moduleOf).isSubsetOf(below);
    }

    @Test
    void hostsUseOnlyTheSupportedApiAndTheSharedWording() {
        noClasses()
                .that()
                .resideOutsideOfPackage(ENGINE)
                .should()
                .dependOnClassesThat(
                        describe(
                                "are the engine's own",
                                used -> used.getPackageName()
                                        .matches(
                                                "dev\\.dunlin\\.engine\\.(?!cluster|constraints|plugins|policy|reasons|why|text).*")))
                .check(CODE);
    }

    @Test
    void theEngineUsesNoInputOutputThreadsOrFramework() {
        classes()
                .that()
                .resideInAPackage(ENGINE)
                .should()
                .onlyDependOnClassesThat(
                        describe("are plain values and collections", used -> isPlain(used.getBaseComponentType())))
                .check(CODE);
        noMethods()
                .that()
                .areDeclaredInClassesThat()
                .resideInAPackage(ENGINE)
                .should()
                .haveModifier(JavaModifier.SYNCHRONIZED)
                .check(CODE);
    }

    @Test
    void theEngineReadsNoClockOrChanceAndStartsNothingInParallel() {
        noClasses()
                .that()
                .resideInAPackage(ENGINE)
                .should()
                .accessTargetWhere(describe(
                        "depends on the moment",
                        access -> access.getTargetOwner().getName().startsWith("java.")
                                && access.getName()
                                        .matches("now|random|shuffle|parallel.*|getInteger|getLong|getBoolean|wait")))
                .check(CODE);
    }

    @Test
    void packagesHaveNoCyclesAndAreNamedForWhatUsersKnow() {
        slices().matching("dev.dunlin.(**)").should().beFreeOfCycles().check(CODE);
        noClasses()
                .should()
                .resideInAnyPackage("..util..", "..impl..", "..manager..")
                .check(CODE);
    }

    @Test
    void aClassNameHasOneMeaningInTheRepository() throws IOException {
        List<String> names = new ArrayList<>();
        for (File module : new File("..").listFiles(module -> new File(module, "src/main/java").isDirectory())) {
            try (Stream<Path> files = Files.walk(module.toPath().resolve("src/main/java"))) {
                files.map(file -> file.getFileName().toString())
                        .filter(name -> name.matches("\\w+\\.java"))
                        .forEach(names::add);
            }
        }

        assertThat(names).contains("Engine.java", "DunlinScheduler.java").doesNotHaveDuplicates();
    }

    private static boolean isPlain(JavaClass type) {
        return type.isPrimitive()
                || (type.getPackageName()
                                .matches(
                                        "dev\\.dunlin\\.engine.*|java\\.(lang|math|time|util|util\\.function|util\\.stream)|it\\.unimi\\.dsi\\.fastutil(\\.(ints|longs|doubles|objects))?|org\\.jspecify\\..*")
                        && !type.getSimpleName()
                                .matches(
                                        "System|Runtime|Process.*|Thread.*|Timer.*|Clock|InstantSource|Date|Calendar|.*Random|UUID|Scanner|ServiceLoader"));
    }

    private static String moduleOf(JavaClass type) {
        return type.getName().split("\\.", -1)[2];
    }
}
