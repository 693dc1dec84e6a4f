#!/bin/sh
# Installs bugbot from a release, with no root. See --help.

# A shell reads up to the closing brace before it runs anything, so a copy that was cut short does nothing.
{
set -eu

usage() {
	cat <<-END
		Usage: sh install.sh --version VERSION --from ADDRESS [--dir FOLDER]

		  --version  the release to install, such as 1.2.3
		  --from     where its archives and checksums.txt are: an https address,
		             an http address on loopback, or a folder
		  --dir      where to put bugbot (default: ~/.local/bin)
	END
}

# fail PROBLEM REMEDY
fail() {
	printf 'install.sh: %s\n%s\n' "$1" "$2" >&2
	exit 1
}

misuse() {
	printf 'install.sh: %s\n' "$1" >&2
	usage >&2
	exit 2
}

has() { command -v "$1" >/dev/null 2>&1; }

read_options() {
	version='' from='' dir=${HOME:+$HOME/.local/bin}
	while [ $# -gt 0 ]; do
		case $1 in
		-h | --help) usage && exit ;;
		--version=* | --from=* | --dir=*) option=${1%%=*} value=${1#*=} ;;
		--version | --from | --dir)
			[ $# -gt 1 ] || misuse "$1 needs a value"
			option=$1 value=$2
			shift
			;;
		*) misuse "unknown argument $1" ;;
		esac
		shift
		case $option in
		--version) version=${value#v} ;;
		--from) from=$value ;;
		--dir) dir=$value ;;
		esac
	done
	[ -n "$version" ] || misuse "--version is required"
	[ -n "$from" ] || misuse "--from is required"
	[ -n "$dir" ] || misuse "--dir needs a folder"
	case $version in *[!0-9A-Za-z.+-]*) misuse "$version is not a version" ;; esac
	case $dir in /*) ;; *) dir=$PWD/$dir ;; esac
	from=${from%/} dir=${dir%/}
}

pick_archive() {
	os='' arch=''
	case $(uname -s) in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	esac
	case $(uname -m) in
	x86_64 | amd64) arch=amd64 ;;
	aarch64 | arm64) arch=arm64 ;;
	esac
	if [ -z "$os" ] || [ -z "$arch" ]; then
		fail "there is no release for $(uname -s) on $(uname -m), only for Linux and macOS on amd64 and arm64" \
			"Build bugbot with Go instead: run 'make install' in a clone."
	fi
	archive=bugbot_${version}_${os}_$arch.tar.gz
}

# The checksums come from the same place as the archive, so they are worth only as much as the way there.
check_address() {
	case $from in
	https://*) ;;
	http://*)
		host=${from#http://}
		printf '%s\n' "${host%%/*}" | grep -Eqx '(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?' ||
			fail "plain http is only for loopback, and $from is not" "Use an https address."
		;;
	*)
		[ -d "$from" ] || fail "$from is neither an https address nor a folder" "Check --from."
		return
		;;
	esac
	has curl || fail "curl is not installed" "Install it, or download $archive and checksums.txt and give their folder as --from."
}

fetch() {
	case $from in
	https://*) download "$1" ;;
	http://*) download "$1" --noproxy '*' ;; # a proxy would take plain http off this machine
	*) cp -- "$from/$1" "$work/$1" || fail "cannot read $from/$1" "Check --version and --from." ;;
	esac
}

# download FILE [CURL-OPTION...]
download() {
	file=$1
	shift
	status=0
	answer=$(curl --silent --show-error --fail --globoff --location --proto-redir =https \
		--connect-timeout 30 --speed-limit 1 --speed-time 60 \
		--write-out '%{http_code}' --output "$work/$file" "$@" "$from/$file") || status=$?
	case $status in
	0) ;;
	1) fail "$from/$file redirects to an address that is not https" "Use an address that stays on https." ;;
	18) fail "the download of $from/$file was cut short" "Run this again." ;;
	22) fail "$from/$file answered $answer" "Check --version and --from." ;;
	*) fail "cannot download $from/$file" "Check --from and your connection, and run this again." ;;
	esac
}

sha256() {
	if has sha256sum; then sha256sum; else shasum -a 256; fi
}

fetch_program() {
	fetch checksums.txt
	want=$(awk -v name="$archive" '$2 == name || $2 == "*" name { print $1; exit }' "$work/checksums.txt")
	[ -n "$want" ] || fail "$from/checksums.txt has no checksum for $archive" "Check --version and --from."
	fetch "$archive"
	got=$(sha256 <"$work/$archive")
	[ "${got%% *}" = "$want" ] ||
		fail "$archive has the checksum ${got%% *}, not $want" "It was damaged or changed. Run this again, and if it still differs, do not use it."
	(cd "$work" && tar -xzf "$archive" bugbot) || fail "cannot unpack bugbot from $archive" "Check --from, and that $work has room."
}

cannot_write() { fail "cannot write to $dir" "Choose another folder with --dir."; }

# The new program waits beside the old one, because only a rename within a file system is one step.
prepare_folder() {
	[ ! -d "$dir/bugbot" ] || fail "$dir/bugbot is a folder" "Move it away, or choose another folder with --dir."
	mkdir -p "$dir/" || cannot_write
	staged=$(mktemp "$dir/.bugbot.XXXXXX") || cannot_write
}

put_in_place() {
	cat "$work/bugbot" >"$staged" || cannot_write
	chmod 755 "$staged" || cannot_write
	"$staged" version </dev/null >/dev/null ||
		fail "the program in $archive does not run from $dir" "Check that programs may run there, or choose another folder with --dir."
	mv -f "$staged" "$dir/bugbot" || cannot_write
}

report() {
	printf 'Installed bugbot %s as %s\n' "$version" "$dir/bugbot"
	case :$PATH: in
	*:"$dir":* | *:"$dir/":*) ;;
	*) printf '%s is not on your PATH. Add this to your shell'\''s start-up file:\n  export PATH="%s:%s"\n' "$dir" "$dir" "\$PATH" ;;
	esac
}

read_options "$@"
pick_archive
check_address
has sha256sum || has shasum || fail "neither sha256sum nor shasum is installed" "Install one, so that the archive can be checked."

work='' staged=''
trap 'rm -rf ${work:+"$work"} ${staged:+"$staged"}' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
work=$(mktemp -d) || fail "cannot make a temporary folder" "Set TMPDIR to a folder that you can write to."

prepare_folder
fetch_program
put_in_place
report
}
