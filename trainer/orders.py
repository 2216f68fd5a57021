"""What an order means for the gallery as it is now."""

from gallery.recognition.models import Models
from reid_core.networks.backbones import Backbone
from reid_core.networks.lookup import find_backbone
from trainer.runs import Order


def ordered_backbone(order: Order, models: Models) -> Backbone:
    """The one that the order names, else that of the model that it names, else the live one."""
    if order.source:
        return order.source.backbone
    if order.backbone:
        return find_backbone(order.backbone)
    model = models.live() if order.model_id is None else models.get(order.model_id)
    return model.backbone
