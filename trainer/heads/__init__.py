"""How each kind of head is fitted. `trainer.fitting` chooses among them."""
