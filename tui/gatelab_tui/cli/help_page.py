"""--help, with the options in groups, so that the few that everyone needs come first."""

from collections.abc import Sequence

import click

from gatelab_tui.cli.options import SettingOption

MAIN = "Main settings"

# Options that many commands share. Any other is a command's own, and comes before these.
GROUPS = {
    MAIN: "gate data dataset task cell length nnum network lr maxit seed",
    "Rows": "target inputs drop outputs scale missing test split features size noise "
    "sequences sequence fresh data_seed",
    "Network": "activation output_activation skip loss reduction",
    "Starting weights": "init lim whh radius forget_bias weights freeze",
    "Training": "optimizer momentum batch shuffle l1 l2 clip conv",
}
_FILES = "Files to write"
_OTHER = "Other settings"
_GROUP_OF = {name: group for group, names in GROUPS.items() for name in names.split()}


class WritesFile(click.Option):
    """An option that is listed with the files to write."""


def write_options(command: click.Command, context: click.Context, page: click.HelpFormatter) -> None:
    """List the options in groups. A group of commands only names the rarer ones, which `train` explains."""
    groups: dict[str, list[click.Parameter]] = {name: [] for name in ("Options", *GROUPS, _OTHER, _FILES)}
    for option in command.get_params(context):
        if isinstance(option, click.Option) and not option.hidden:
            groups[_group_of(option, command)].append(option)

    only_named = []
    if isinstance(command, click.Group):
        _write_commands(command, context, page)
        only_named = [group for group in groups if group not in ("Options", MAIN) and groups[group]]
    for group, options in groups.items():
        if options and group not in only_named:
            with page.section(group):
                page.write_dl(list(filter(None, (option.get_help_record(context) for option in options))), 22)
    if only_named:
        with page.section(f"More settings, which `{context.command_path} train --help` explains"):
            _write_names(page, [(group, groups[group]) for group in only_named])


def _group_of(option: click.Parameter, command: click.Command) -> str:
    name = option.name or ""
    if isinstance(option, WritesFile):
        return _FILES
    if not isinstance(option, SettingOption):
        return "Options"
    if name == "task" and any(other.name == "data" for other in command.params):
        return "Rows"  # for a table it is a detail, where for a recurrent network it is what to learn
    return _GROUP_OF.get(name, _OTHER)


def _write_commands(group: click.Group, context: click.Context, page: click.HelpFormatter) -> None:
    for heading, names in getattr(group, "sections", {"Commands": group.list_commands(context)}).items():
        commands = {name: group.get_command(context, name) for name in names}
        rows = [(name.ljust(10), each.get_short_help_str(100)) for name, each in commands.items() if each]
        with page.section(heading):
            page.write_dl(rows)


def _write_names(page: click.HelpFormatter, groups: Sequence[tuple[str, list[click.Parameter]]]) -> None:
    """List flags by name alone. They are wrapped here, since click would break one at its hyphen."""
    indent = page.current_indent + max(len(group) for group, _ in groups) + 1
    for group, options in groups:
        lines = [(" " * page.current_indent + group).ljust(indent)]
        for option in options:
            if len(lines[-1]) + 1 + len(option.opts[-1]) > page.width:
                lines.append(" " * indent)
            lines[-1] += f" {option.opts[-1]}"
        page.write("\n".join(lines) + "\n")
