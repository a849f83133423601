package dev.nightjar.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(name = "completion", description = "Print completion for bash and zsh: source <(nightjar completion)")
final class CompletionCommand implements Runnable {
    @Override
    public void run() {
        System.out.print(AutoComplete.bash("nightjar", Main.commandLine("")));
    }
}
