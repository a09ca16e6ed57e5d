"""The formats of workbooks. `store.sheets` opens one."""
