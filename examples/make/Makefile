# Builds `shapes` a file at a time. After an edit, `make` compiles only the files that depend on it.

FUNCLC ?= funclc
FUNCL_LD ?= funcl-ld
OBJECTS = package.fco geometry.fco report.fco main.fco

shapes: $(OBJECTS)
	$(FUNCL_LD) $(OBJECTS) --entry shapes:main -o $@

# A file is compiled with the objects loaded whose packages, macros and structures it uses, in order.
geometry.fco: LOAD = package.fco
report.fco: LOAD = package.fco
main.fco: LOAD = package.fco geometry.fco report.fco

# The dependency file adds whatever else the compiler read, such as a file that a macro loads.
.SECONDEXPANSION:
%.fco: %.lisp $$(LOAD)
	$(FUNCLC) $< -o $@ --dep-file $*.d $(addprefix --load ,$(LOAD))

# A prerequisite must not inherit the LOAD of the file that needs it.
package.fco: LOAD =

-include $(OBJECTS:.fco=.d)

.PHONY: clean
clean:
	rm -f shapes $(OBJECTS) $(OBJECTS:.fco=.d)
