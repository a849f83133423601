package dev.nightjar.cli;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "completion", description = "Print completion for bash and zsh: source <(nightjar completion)")
final class CompletionCommand implements Runnable {
    @Spec
    @Nullable
    CommandSpec command;

    @Override
    public void run() {
        System.out.print(
                AutoComplete.bash("nightjar", requireNonNull(command).root().commandLine()));
    }
}
