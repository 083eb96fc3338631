"""`gatelab completion`"""

import click
from click.shell_completion import get_completion_class

_HOW = """Add one of these lines to your shell's start-up file:

\b
~/.bashrc                     eval "$(gatelab completion bash)"
~/.zshrc, after compinit      eval "$(gatelab completion zsh)"
~/.config/fish/config.fish    gatelab completion fish | source
"""


@click.command(epilog=_HOW)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for Tab completion in your shell."""
    script = get_completion_class(shell)
    assert script
    click.echo(script(context.find_root().command, {}, "gatelab", "_GATELAB_COMPLETE").source())
