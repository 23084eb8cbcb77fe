# The linker refuses a runtime with a section that the output would lack, and leaves no output.
# needs: binutils
cp "$(dirname "$(readlink -f "$(command -v funclc)")")"/func* .
objcopy --rename-section .funcl.top=.stranger funcl-rt
echo '(princ 1)' > a.lisp
./funclc --exe a.lisp -o app 2> errors; echo "status $?"
grep -o 'section .stranger at 0x80000000 would be lost' errors
[ -e app ] || echo "no output"
