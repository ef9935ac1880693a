# Prints a SQL script with each line "\ir FILE" replaced by that file, as psql would read it.

function print_file(path,    directory, line, status) {
    directory = path
    sub(/[^\/]*$/, "", directory)
    while ((status = (getline line <path)) > 0) {
        if (sub(/^\\ir /, "", line))
            print_file(directory line)
        else
            print line
    }
    if (status < 0) {
        print "cannot read " path >"/dev/stderr"
        exit 1
    }
    close(path)
    print ""
}

BEGIN { print_file(ARGV[1]) }
