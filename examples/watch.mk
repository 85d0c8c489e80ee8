# Gives each variable NAME in WATCHED a file, $(OUT)/NAME.value, that is written anew whenever its
# value changes. Whatever depends on that file is then made again.
define watch
ifneq ($$(strip $$(file < $(OUT)/$(1).value)),$$(strip $$($(1))))
.PHONY: $(OUT)/$(1).value
endif
$(OUT)/$(1).value: | $(OUT)
	$$(file > $$@,$$($(1)))
endef
$(foreach name,$(WATCHED),$(eval $(call watch,$(name))))

$(OUT):
	mkdir -p $@
