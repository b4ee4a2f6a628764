gpuperf-presets(1)

# NAME

gpuperf-presets - list the built-in presets, or print one

# SYNOPSIS

*gpuperf presets* [_SUBCOMMAND_] [*--format* *table*|*markdown*|*csv*|*json*]

*gpuperf presets* _SUBCOMMAND_ _NAME_

# DESCRIPTION

Lists what *--preset* takes, for every subcommand or for one, in the columns
*subcommand*, *preset* and *description*. With _NAME_ it prints that preset's
TOML, comments included, which is valid as a preset file. *gpuperf-presets*(5)
describes the keys. *gemm-select* shares *gemm-tune*'s presets.

# EXIT STATUS

*0*
	Done.

*2*
	There is no such subcommand or preset.

*3*
	The output could not be written.

# FILES

None is read: the presets are inside the binary.

# EXAMPLES

Start from a copy:

```
gpuperf presets gemm-tune llm > mine.toml
gpuperf gemm-tune --preset mine.toml --dry-run
```

Or state only what differs:

```
printf 'extends = "quick"\\naxes.KeyT = ["U32"]\\n' > mine.toml
gpuperf sort-bench --preset mine.toml --dry-run
```

# SEE ALSO

*gpuperf*(1), *gpuperf-presets*(5)
