"""Prints the commands and global flags of the azure-cli beside this interpreter, as JSON."""

import json

from azure.cli.core import __version__, get_default_cli


def main() -> None:
    cli = get_default_cli()
    cli.invocation = cli.invocation_cls(
        cli_ctx=cli,
        commands_loader_cls=cli.commands_loader_cls,
        parser_cls=cli.parser_cls,
        help_cls=cli.help_cls,
    )
    commands = sorted(cli.invocation.commands_loader.load_command_table(None))
    flags = [
        "|".join(action.option_strings) + ("" if action.nargs == 0 else "=")
        for action in cli.invocation._global_parser._actions
    ]
    print(json.dumps({"version": __version__, "commands": commands, "flags": flags}))


main()
