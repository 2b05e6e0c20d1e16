models:
- name: a/b
  yaml_extra: [../a.yaml]
# DISABLED: why
# - name: a/b
#   yaml_extra: ['x.yaml']
world_size: 2
